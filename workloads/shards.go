package workloads

import (
	"fmt"
	"slices"
)

// spread gives each shard a producer and a consumer where the workload has only one of them.
func (b *builder) spread(w *Workload) {
	if b.shards < 2 {
		return
	}
	for _, clients := range []struct {
		count *int
		noun  string
	}{{&w.Producers, "producer"}, {&w.Consumers, "consumer"}} {
		if *clients.count != 1 {
			continue
		}
		*clients.count = b.shards
		note := fmt.Sprintf("One %s means one in each of the %d shards.", clients.noun, b.shards)
		if !slices.Contains(b.suite.Notes, note) {
			b.suite.Notes = append(b.suite.Notes, note)
		}
	}
}

// unshardable says why processes that never talk cannot share the workload, or nothing.
func (w Workload) unshardable(shards int) string {
	switch {
	case w.Rate.Search:
		return "no shard can tell whether a rate held; sweep fixed rates instead of searching"
	case w.Count > 0:
		return "shards follow a timetable; give a duration instead of a count"
	case len(w.Faults) > 0:
		return "it has faults"
	case w.Backlog > 0:
		return "no shard can tell when a backlog has drained"
	case w.fails(Once):
		return "no shard can tell whether a message has already failed once"
	case w.Producers < shards || w.Consumers < shards:
		return fmt.Sprintf("each of the %d shards needs a producer and a consumer on every queue, and it has %d and %d", shards, w.Producers, w.Consumers)
	}
	return ""
}
