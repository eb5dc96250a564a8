"""From inputs and settings to tables, figures and a report, for panels and commands alike."""
