"""The Python interface, and the steps that the commands share with it."""
