"""A content page as a document: its own text, as plain text or Markdown, and its language."""
