"""Moving from one answer to the next with no model, and showing a turn to a room. The pages only draw these."""
