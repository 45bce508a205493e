"""Texts, and the imports that brought them."""

from django.db import models

from annotation.models.projects import Member, Project

# For raw SQL: the imports whose rows nobody may see yet.
STAGED_IMPORTS = "(SELECT id FROM annotation_import WHERE published_at IS NULL)"


class Import(models.Model):
    """Rows are written in short batches that point here, and all appear when `published_at` is set."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=255)
    options = models.JSONField(default=dict)
    summary = models.JSONField(default=dict)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)


class Published[Row: models.Model](models.Manager[Row]):
    """Hides the rows of unfinished imports. Only the importer uses `with_staged`."""

    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().exclude(source__in=Import.objects.filter(published_at=None))


class Document(models.Model):
    """What is assigned to annotators, and resampled for intervals."""

    SHUFFLE_BITS = 62

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents")
    source = models.ForeignKey(Import, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    split = models.CharField(max_length=20, blank=True)
    size = models.PositiveIntegerField()  # its number of items that are not excluded
    shuffle = models.BigIntegerField()  # random: its place in the queue

    objects = Published["Document"]()
    with_staged = models.Manager["Document"]()

    class Meta:
        indexes = [models.Index(fields=["project", "split"], condition=models.Q(split__gt=""), name="document_split")]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="document_key_unique")]


class Item(models.Model):
    """What an answer is about: a comment, or a sentence of a review. Its text never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="items")
    source = models.ForeignKey(Import, models.CASCADE, related_name="+", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.CharField(max_length=255)
    text = models.TextField()
    gap = models.TextField(blank=True)  # the white space that follows it in its document
    pretokenised = models.BooleanField(default=False)
    metadata = models.JSONField(default=dict)
    excluded = models.BooleanField(db_default=False)  # by a lead: out of the queue, reports, adjudication and gold

    objects = Published["Item"]()
    with_staged = models.Manager["Item"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="item_key_unique"),
            models.UniqueConstraint(fields=["document", "position"], name="item_position_unique"),
        ]
