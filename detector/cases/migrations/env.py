"""Alembic's entry point. `detector.cases.database` supplies the connection."""

from alembic import context

from detector.cases.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
