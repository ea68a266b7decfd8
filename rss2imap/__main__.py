import sys

from rss2imap.cli import main

sys.exit(main())
