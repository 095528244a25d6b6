"""The queries behind `Collection`'s methods. Each returns a `Table`."""
