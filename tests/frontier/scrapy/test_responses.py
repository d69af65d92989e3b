import json

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.statscollectors import MemoryStatsCollector

from dedupsite.frontier.scrapy import responses

URL = "https://example.com/a"


def test_what_is_followed_is_written_once_and_a_cached_answer_keeps_its_time(tmp_path, monkeypatch):
    monkeypatch.setattr(responses, "create_looping_call", lambda function: None)
    settings = {
        "DEDUPSITE_SEND_RESPONSES": True,
        "DEDUPSITE_COLLECTION_URL": "http://localhost/api/v1/collections/a",
        "DEDUPSITE_TOKEN": "token",
        "JOBDIR": str(tmp_path),
    }
    crawler, request = Crawler(Spider, settings), Request(URL)
    crawler.stats = MemoryStatsCollector(crawler)
    extension = responses.SendResponses(crawler)
    date = "Wed, 31 Dec 2025 23:30:00 GMT"
    moved = Response(URL, status=301, headers={"Location": "/b", "Date": date}, flags=["cached"])
    stub = HtmlResponse(URL, body=b'<meta http-equiv="Refresh" content="0;url=/b">')
    for response in (moved, stub):
        for middleware in (responses.ReportRedirects, responses.ReportRefreshes):
            middleware(crawler).process_response(request, response)
    crawler.signals.send_catch_log(signals.response_received, response=stub, request=request)
    extension._file.close()
    (file,) = tmp_path.glob("*/*.jsonl")
    first, second = map(json.loads, file.read_text().splitlines())
    assert (first["header Location"], first["time"], second["html"]) == ("/b", date, stub.text)
