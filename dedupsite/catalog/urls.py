"""The catalog's pages, beside the stock lists of collections and uploads."""

from django.urls import path

from dedupsite.catalog.views import (
    collections,
    comparisons,
    exports,
    home,
    maps,
    reading,
    records,
    rules,
    search,
    sending,
    uploads,
)
from dedupsite.routes import admin_pages

_COLLECTION = [
    path("<key:pk>/", collections.urls, name="catalog_collection_urls"),
    path("<key:pk>/repeated/", collections.repeated, name="catalog_collection_repeated"),
    path("<key:pk>/hosts/", collections.hosts, name="catalog_collection_hosts"),
    path("<key:pk>/hosts/<key:host_key>/", collections.urls, name="catalog_collection_host"),
    path("<key:pk>/records/<key:place>/", records.detail, name="catalog_collection_record"),
    path("<key:pk>/records/<key:place>/forget/", records.forget, name="catalog_collection_forget"),
    path("<key:pk>/rules/", rules.edit, name="catalog_collection_rules"),
    path("<key:pk>/rules/<key:job_id>/", rules.preview, name="catalog_collection_preview"),
    path("<key:pk>/rules/file/", rules.download, name="catalog_collection_rules_file"),
    path("<key:pk>/rules/cancel/", rules.cancel_change, name="catalog_collection_rules_cancel"),
    path("<key:pk>/exports/", exports.index, name="catalog_collection_exports"),
    path("<key:pk>/exports/<key:export_id>/", exports.download, name="catalog_collection_export"),
    path(
        "<key:pk>/exports/<key:export_id>/delete/",
        exports.delete,
        name="catalog_collection_export_delete",
    ),
    path("<key:pk>/find/", search.find, name="catalog_collection_find"),
    path("<key:pk>/download/", collections.download, name="catalog_collection_download"),
    path("<key:pk>/send/", sending.send_collection, name="catalog_collection_send"),
    path("<key:pk>/delete/", collections.delete, name="catalog_collection_delete"),
]
_UPLOAD = [
    path("add/", home.add, name="catalog_upload_add"),
    path("example/", home.add_example, name="catalog_upload_example"),
    path("activity/", home.activity, name="catalog_upload_activity"),
    path("<key:pk>/", uploads.detail, name="catalog_upload_change"),
    path("<key:pk>/status/", uploads.status, name="catalog_upload_status"),
    path("<key:pk>/download/", uploads.download, name="catalog_upload_download"),
    path("<key:pk>/cancel/", uploads.cancel, name="catalog_upload_cancel"),
    path("<key:pk>/reading/", reading.correct, name="catalog_upload_reading"),
    path("<key:pk>/send/", sending.send_upload, name="catalog_upload_send"),
    path("<key:pk>/delete/", uploads.remove, name="catalog_upload_delete"),
    path("<key:pk>/compare/", comparisons.start, name="catalog_upload_compare"),
    path(
        "<key:pk>/compare/<key:comparison_id>/",
        comparisons.detail,
        name="catalog_upload_comparison",
    ),
    path(
        "<key:pk>/compare/<key:comparison_id>/download/",
        comparisons.download,
        name="catalog_upload_changes",
    ),
    path(
        "<key:pk>/compare/<key:comparison_id>/ignore/",
        comparisons.ignore_text,
        name="catalog_upload_ignore_text",
    ),
    path("<key:pk>/map/", maps.start, name="catalog_upload_map_start"),
    path("<key:pk>/map/<key:map_id>/", maps.detail, name="catalog_upload_map"),
    path("<key:pk>/map/<key:map_id>/correct/", maps.correct, name="catalog_upload_map_correct"),
    path("<key:pk>/map/<key:map_id>/undo/", maps.undo, name="catalog_upload_map_undo"),
    path("<key:pk>/map/<key:map_id>/download/", maps.download, name="catalog_upload_map_download"),
    path("<key:pk>/retry/", uploads.retry, name="catalog_upload_retry"),
]
pages = admin_pages("catalog/collection/", _COLLECTION) + admin_pages("catalog/upload/", _UPLOAD)
