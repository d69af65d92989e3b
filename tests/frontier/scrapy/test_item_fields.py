from dataclasses import make_dataclass

import attrs
import pytest
from scrapy import Field, Item
from scrapy.settings import Settings

from dedupsite.frontier.scrapy.item_fields import ItemFields
from filters.record_keys import record_key
from filters.rules import Rules


def fields(**settings):
    return ItemFields(Settings({f"DEDUPSITE_ITEM_{k.upper()}": v for k, v in settings.items()}))


class Product(Item):
    sku, offer = Field(), Field()


def test_every_kind_of_item_has_the_same_frozen_identity():
    offer = make_dataclass("Offer", ["price"])(10)
    items = [
        {"sku": "1", "offer": {"price": "10"}},
        Product(sku=1, offer=offer),
        make_dataclass("Product", ["sku", "offer"])(1, offer),
        attrs.make_class("Product", ["sku", "offer"])(1.0, offer),
    ]
    identify = fields(key="sku", changes=["offer.price"]).identify
    ((key, value, _),) = set(map(identify, items))
    assert key == record_key({"sku": 1}, ["sku"], Rules())
    assert value.hex() == "0fac56172b320e901147b779c83de0b8"
    assert identify({"sku": 1, "offer": {"price": 11}}).value != value != identify({"sku": 1}).value


def test_urls_go_by_the_rules_and_neither_sets_nor_settings_by_their_order():
    first = fields(key="url,tags").identify({"url": "http://a.test/?a=1&b=2", "tags": {0, 8}})
    item = {"url": "http://A.test/?b=2&a=1", "tags": {8, 0}}
    assert fields(key=["tags", "url"]).identify(item) == first


def test_a_text_may_come_in_parts_and_a_missing_field_is_noted():
    named = fields(key="skew", text="body")
    assert named.identify({"sku": 1, "body": ["one", "two"]}) == (None, b"1", "one\ntwo")
    assert named.never_seen() == ["skew"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "needs DEDUPSITE_ITEM_KEY or DEDUPSITE_ITEM_TEXT"),
        ({"text": "body", "changes": "price"}, "CHANGES needs DEDUPSITE_ITEM_KEY"),
        ({"text": ["title", "body"]}, "names one field, not 2"),
        ({"key": 5}, "KEY must be a field's name"),
        ({"key": "sku,"}, "KEY must be a field's name"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        fields(**settings)
