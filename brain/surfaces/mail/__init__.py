"""Mail on the company's own IMAP and SMTP server."""
