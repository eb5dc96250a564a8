"""One function per figure, shared by panels and reports."""
