package testcontainers

import (
	"strings"
	"testing"

	"mqbench/backends"
)

func TestStatsOfBothCgroupVersionsLeaveOutThePageCache(t *testing.T) {
	written := map[string]int64{"v1": 0, "v2": 70}
	for version, body := range map[string]string{
		"v1": `{"cpu_stats": {"cpu_usage": {"total_usage": 5000}},
			"memory_stats": {"usage": 999, "stats": {"total_rss": 100, "total_shmem": 20, "total_cache": 800}},
			"blkio_stats": {"io_service_bytes_recursive": [{"op": "Write", "value": 70}, {"op": "Total", "value": 90}]}}`,
		"v2": `{"cpu_stats": {"cpu_usage": {"total_usage": 5000}},
			"memory_stats": {"usage": 999, "stats": {"anon": 100, "shmem": 20, "file": 800}},
			"blkio_stats": {"io_service_bytes_recursive": [{"op": "read", "value": 90},
				{"major": 8, "op": "write", "value": 70}, {"major": 253, "op": "write", "value": 70}]}}`,
	} {
		want := backends.Usage{CPU: 5000, MemoryBytes: 120, WrittenBytes: written[version]}
		if got, err := decodeStats(strings.NewReader(body)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", version, got, err, want)
		}
	}
}

// The hosts are numbers, so nothing is looked up or sent.
func TestPortsAreNeverPublishedOnAPublicAddress(t *testing.T) {
	for host, allowed := range map[string]bool{"127.0.0.1": true, "10.1.2.3": true, "203.0.113.9": false, "0.0.0.0": false} {
		if address, err := privateAddress(t.Context(), host); (err == nil) != allowed || allowed && address.String() != host {
			t.Errorf("%s: got %v, %v", host, address, err)
		}
	}
}

func TestHomeTakesTheTagsFirstNumber(t *testing.T) {
	for _, tag := range []string{"17", "17.4-bookworm", "17beta1", "pg17"} {
		if home, err := Home(backends.Image{Tag: tag, Home: "/lib/{major}"}); home != "/lib/17" || err != nil {
			t.Errorf("%s: got %q, %v", tag, home, err)
		}
	}
}
