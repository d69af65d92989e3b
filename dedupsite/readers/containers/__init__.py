"""What records come wrapped in: compression, zip files and folders."""
