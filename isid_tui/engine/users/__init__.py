"""Analysis of users: experts, likely spam, communities, similar users and recommended links."""
