"""Signing in at the operator's OpenID Connect provider."""

from types import ModuleType
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from annotation.errors import InputError
from annotation.people import identities, invitations
from annotation.people.identities import Person
from frontend.forms.faults import faults_as_messages
from frontend.guards import account_of, public, signed_in
from frontend.views.accounts import start_session


@public
@require_POST
def begin(request: HttpRequest) -> HttpResponse:
    """To sign in, to accept an invitation, or, for someone who is signed in, to link their account."""
    following = request.POST.get("next", "")
    is_ours = following.startswith("/") and url_has_allowed_host_and_scheme(following, allowed_hosts=None)
    invitation = invitations.find_invitation(request.POST.get("invitation", ""))
    errand = {
        "next": following if is_ours else "/",
        "invitation": invitation and invitation.pk,
        "link": request.user.pk if "link" in request.POST else None,
    }
    with faults_as_messages(request):
        # Not a redirect, which the content security policy would refuse after a form.
        return render(request, "frontend/accounts/leaving.html", {"to": _provider().address_for(request, errand)})
    return redirect("account" if request.user.is_authenticated else "sign-in")


@public
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    with faults_as_messages(request):
        return _finish(request, *_provider().outcome_of(request))
    return redirect("account" if request.user.is_authenticated else "sign-in")


@signed_in
@require_POST
def unlink(request: HttpRequest) -> HttpResponse:
    with faults_as_messages(request):
        identities.unlink(account=account_of(request))
    return redirect("account")


def _finish(request: HttpRequest, person: Person, errand: dict[str, Any]) -> HttpResponse:
    if errand["link"] and errand["link"] == request.user.pk:
        identities.link(account=account_of(request), person=person)
        messages.success(request, _("You can now sign in with %(name)s.") % settings.SAMSVAR_OIDC)
        return redirect("account")
    invitation = errand["invitation"] and invitations.still_usable(errand["invitation"])
    if account := identities.account_of(person):
        start_session(request, account)
        if invitation:
            invitations.accept(invitation=invitation, account=account)
    elif invitation:
        start_session(request, identities.accept_as_new(invitation=invitation, person=person))
    else:
        raise InputError(
            _(
                "No account here is linked to that sign-in. Open your invitation link, "
                "or sign in with your password and link it on your account's page."
            )
        )
    return (
        redirect("project", invitation.project.slug) if invitation and invitation.project else redirect(errand["next"])
    )


def _provider() -> ModuleType:
    if not settings.SAMSVAR_OIDC:
        raise Http404
    from frontend.oidc import provider

    return provider


urlpatterns = [
    path("oidc/", begin, name="oidc-begin"),
    path("oidc/callback/", come_back, name="oidc-return"),
    path("account/oidc/unlink/", unlink, name="oidc-unlink"),
]
