"""What the report's sections are made with. Each lies with its answer, and the page in `publishing`."""
