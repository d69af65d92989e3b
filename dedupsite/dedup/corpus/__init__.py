"""Each content page once as a document, and what has changed since an earlier list."""
