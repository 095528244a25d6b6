"""The widgets that screens are composed of. They post messages to their parents, and import no screen."""
