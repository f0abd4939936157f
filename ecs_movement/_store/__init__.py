"""Tables with a row for each entity, kept in step with esper. It knows no feature."""
