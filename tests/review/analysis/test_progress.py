"""The analysis shows how far it is, also within one site."""

from django.template.loader import render_to_string

from dedupsite.jobs import lease
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from tests.support.crawls import site, warc
from tests.support.uploads import imported


def test_one_sites_analysis_advances_by_urls_with_a_rate_and_the_time_left(db, monkeypatch):
    def watch(job):
        pages[job.done] = render_to_string("catalog/job_progress.html", {"job": fresh(job)})

    def fresh(job):
        return Job.objects.get(pk=job.pk)

    upload, pages = imported(warc(site(60))), {}
    monkeypatch.setattr(lease, "_REPORT_SECONDS", 0)
    run_job((job := Job.objects.get(kind="analyze")).pk, watch)
    assert (fresh(job).done, fresh(job).total) == (upload.new, upload.new)
    assert list(pages) == sorted(pages)
    midway = [page for done, page in pages.items() if upload.new / 5 < done < upload.new * 4 / 5]
    assert midway
    assert all("URLs/s" in page and "s left" in page for page in midway)
