"""What the commands share: inputs, outputs, options and the database."""
