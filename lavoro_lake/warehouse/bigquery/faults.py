"""What each of Google's errors means: whether to try again, and what to tell the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import requests
from google.api_core import exceptions as api
from google.auth import exceptions as auth

from lavoro_lake.model.errors import LakeError, UsageError, WarehouseError
from lavoro_lake.warehouse.interface import ConflictError

_PASSING_REASONS = {
    "backendError",
    "badGateway",
    "internalError",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
    "rateLimitExceeded",
}
_LOST_CONTACT = (
    ConnectionError,
    auth.TransportError,
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
)
_BUSY = (
    api.BadGateway,
    api.GatewayTimeout,
    api.InternalServerError,
    api.ServiceUnavailable,
    api.TooManyRequests,
)
# These have no reason of their own, only their wording.
_CONTENTION = re.compile(
    r"concurrent update|could not serialize access|too many DML statements outstanding", re.I
)
_LOG_IN = (
    "Run `gcloud auth application-default login`, or point GOOGLE_APPLICATION_CREDENTIALS at a "
    "service account's key."
)
_REMEDIES = {
    "accessDenied": "Grant the account BigQuery Job User and BigQuery Data Editor on the project, "
    "and Storage Object Viewer on the bronze bucket.",
    "billingNotEnabled": "Enable billing on the project.",
    "bytesBilledLimitExceeded": "Raise bigquery.maximum_bytes_billed, or lower chunk_days.",
    "notFound": "Check the name, and bigquery.project and bigquery.location in lake.yaml.",
    "quotaExceeded": "Wait for the quota to refill, or raise it in the Cloud console.",
    "resourcesExceeded": "Lower chunk_days, or simplify the query.",
    "stopped": "If it ran out of time, raise bigquery.job_timeout or lower chunk_days.",
    "timeout": "Raise bigquery.job_timeout, or lower chunk_days.",
}


class JobError(Exception):
    """A job that BigQuery ran to its end, and that failed."""

    def __init__(self, job_id: str, reason: str, message: str) -> None:
        super().__init__(message)
        self.job_id = job_id
        self.reason = reason

    @property
    def is_contention(self) -> bool:
        return _CONTENTION.search(str(self)) is not None

    @property
    def is_transient(self) -> bool:
        return self.reason in _PASSING_REASONS or self.is_contention


def is_transient(error: Exception) -> bool:
    """Tell whether the same request may succeed in a moment."""
    return isinstance(error, _LOST_CONTACT + _BUSY) or _reason(error) in _PASSING_REASONS


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (JobError, api.GoogleAPIError, auth.GoogleAuthError, requests.RequestException) as error:
        raise explain(error) from None


def explain(error: Exception) -> LakeError:
    if isinstance(error, api.RetryError):
        error = error.cause
    if isinstance(error, auth.DefaultCredentialsError):
        return UsageError(f"BigQuery is in use, and no Google credentials were found. {_LOG_IN}")
    if isinstance(error, (*_LOST_CONTACT, requests.RequestException)):
        return WarehouseError(
            f"BigQuery did not answer ({type(error).__name__}). Check the network and try again."
        )
    if isinstance(error, auth.GoogleAuthError | api.Unauthorized):
        return WarehouseError(f"Google refused the credentials. {_LOG_IN}")
    if isinstance(error, JobError):
        cause, passing = f"{str(error).rstrip('.')} (job {error.job_id})", error.is_transient
        if error.is_contention:
            return ConflictError(f"Other runs kept writing this table: {cause}. Run it again.")
    else:
        # The exception's own text starts with the request's address.
        cause, passing = _detail(error, "message") or str(error), is_transient(error)
    remedy = "Run it again later." if passing else _REMEDIES.get(_reason(error), "")
    return WarehouseError(f"BigQuery: {cause.rstrip('.')}. {remedy}".strip())


def _reason(error: Exception) -> str:
    return error.reason if isinstance(error, JobError) else _detail(error, "reason")


def _detail(error: Exception, name: str) -> str:
    details = getattr(error, "errors", None) or [{}]
    return str(details[0].get(name) or "")
