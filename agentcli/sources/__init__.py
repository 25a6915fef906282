"""What a model can read besides the project: the web, indexed documents and a database."""
