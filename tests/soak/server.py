"""The server under test: `fumehood serve`, with sandboxes that can be told to misbehave."""

from fumehood.cli import main
from tests.server.sessions.altered_guest import TAKEN_OVER, altered_guest

with altered_guest("supervisor/cells.py", TAKEN_OVER):
    main()
