"""`dedup` in memory and into MariaDB, each beside the Scrapy dupefilter that it would replace."""

import os

from benchmarks.measure import PYTHON, given_list, measure, print_table
from benchmarks.servers import scratch_site


def main() -> None:
    path, records = given_list(__doc__)
    ours = [*PYTHON, "dedupsite", "dedup", path]
    peer = [*PYTHON, "benchmarks.peers", path]

    in_memory = ("`dedup`", measure(*ours), "Scrapy's RFPDupeFilter", measure(*peer))
    with scratch_site():
        measure(*PYTHON, "dedupsite", "migrate")
        imported = measure(*ours, "--collection=benchmark")
        in_redis = measure(*peer, os.environ["REDIS_URL"])
    stored = ("`dedup --collection`, MariaDB", imported, "scrapy-redis's dupefilter", in_redis)
    print_table(records, [in_memory, stored])


if __name__ == "__main__":
    main()
