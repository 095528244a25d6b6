"""Tag prediction for untagged links, trained on the tagged ones. See docs/method.md."""
