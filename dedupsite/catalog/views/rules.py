"""A collection's rules: editing them, trying them on a URL, previewing and applying them."""

from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import CollectionBusy
from dedupsite.catalog.forms.collections import RulesForm
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import live_collection, may_browse, may_change, render_page
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.rules import start_preview
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.rules.preview import KIND, Preview, merge_examples
from dedupsite.dedup.outcomes import steps_of
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import Job, State
from dedupsite.jobs.submissions import once
from filters import InvalidURL
from filters.rules import PRESETS, Rules
from filters.rules.files import rules_file
from filters.urls.spelling import mask_credentials


@may_browse
@once
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    form, steps, fault = RulesForm(initial=RulesForm.values_of(collection.rules)), [], ""
    if request.method == "POST" and (form := RulesForm(request.POST)).is_valid():
        rules, url = form.rules(), form.cleaned_data["url"]
        if "preview" in request.POST:
            if not request.user.has_perm("catalog.change_collection"):
                raise PermissionDenied
            job = start_preview(collection, rules)
            return redirect("admin:catalog_collection_preview", pk=pk, job_id=job.pk)
        if (preset := request.POST.get("preset")) in PRESETS:
            rules = replace(rules, switches=PRESETS[preset])
        form = RulesForm(initial=RulesForm.values_of(rules) | {"url": mask_credentials(url)})
        try:
            steps = steps_of(url, rules) if url else []
        except InvalidURL as error:
            fault = str(error)
    return render_page(
        request,
        "rules",
        title=_("Rules"),
        collection=collection,
        form=form,
        presets=list(PRESETS),
        steps=steps,
        fault=fault,
    )


@may_browse
@may_change
def preview(request: HttpRequest, pk: int, job_id: int) -> HttpResponse:
    collection = live_collection(pk)
    job = get_object_or_404(Job, pk=job_id, kind=KIND, arguments__collection_id=pk)
    rules = Rules.from_json(job.arguments["rules"])
    result = Preview(**job.position) if job.state == State.DONE else None
    closed = _why_not_applicable(collection, rules, result)
    if request.method == "POST":
        if closed:
            return redirect(request.path)
        try:
            start_rekey(pk, rules)
        except CollectionBusy:
            messages.error(request, _("Another change of rules is under way. Wait, or cancel it."))
        return redirect(collection)
    context = {"job": job, "rules": rules, "values": RulesForm.values_of(rules), "closed": closed}
    if result and not closed:
        context["result"] = result
        context["merges"] = merge_examples(collection, result, rules)
        context["returns"] = entries_at(collection, result.returns)
    title = _("Preview of the rules")
    return render_page(request, "rules_preview", title=title, collection=collection, **context)


def _why_not_applicable(collection: Collection, rules: Rules, result: Preview | None) -> str:
    """A preview can be applied only to the rules that it was made from, and so only once."""
    coming = collection.next_keyspace if collection.being_rekeyed else None
    if coming and coming.parsed_rules == rules:
        return _("These rules are being applied.")
    if result is None or result.keyspace == collection.keyspace_id:
        return ""
    if collection.rules == rules:
        return _("These rules have been applied.")
    return _("The rules have changed since this preview. Edit these, and preview them again.")


@may_browse
def download(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    name = content_disposition_header(True, f"{collection.name}-rules.json") or "attachment"
    headers = {"Content-Disposition": name}
    return HttpResponse(rules_file(collection.rules), "application/json", headers=headers)


@may_change
def cancel_change(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    if request.method == "POST" and not (collection.rekey_job and cancel(collection.rekey_job)):
        messages.warning(request, _("The change of rules had already ended."))
    return redirect(collection)
