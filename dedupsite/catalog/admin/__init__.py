from dedupsite.catalog.admin import collections, uploads

__all__ = ["collections", "uploads"]
