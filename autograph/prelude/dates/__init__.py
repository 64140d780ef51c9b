"""The calendar, time zones, and dates as text."""
