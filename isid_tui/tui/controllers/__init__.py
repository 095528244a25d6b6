"""Objects that a screen owns. Each has one job, and most provide commands for it. None imports a screen."""
