package ledger

import (
	"sort"
	"time"
)

const (
	historyResolution = 5 * time.Millisecond
	historySlack      = 64
)

// history remembers about when undelivered messages were confirmed.
type history struct {
	marks []mark
	// kept is how many marks the last pruning left.
	kept int
}

// mark says that the messages from first up to end were confirmed within historyResolution of at.
type mark struct {
	first, end uint64
	at         time.Duration
}

func (h *history) note(end uint64, at time.Duration, owes func(first, end uint64) bool) {
	var first uint64
	if n := len(h.marks); n > 0 {
		last := &h.marks[n-1]
		if end <= last.end || at-last.at < historyResolution {
			last.end = max(last.end, end)
			return
		}
		first = last.end
	}
	if len(h.marks) >= 2*h.kept+historySlack {
		h.prune(owes)
	}
	h.marks = append(h.marks, mark{first, end, at})
}

// prune spares the newest marks, in which confirms that come out of order may still be pending.
func (h *history) prune(owes func(first, end uint64) bool) {
	kept := h.marks[:0]
	for i, m := range h.marks {
		if i >= len(h.marks)-historySlack/4 || owes(m.first, m.end) {
			kept = append(kept, m)
		}
	}
	h.marks, h.kept = kept, len(kept)
}

// when is for a message that was confirmed and not delivered. Shards keep no history.
func (h *history) when(seq uint64) time.Duration {
	if len(h.marks) == 0 {
		return 0
	}
	return h.marks[sort.Search(len(h.marks)-1, func(i int) bool { return h.marks[i].end > seq })].at
}

// firstSince returns the sequence number that follows those confirmed before that time.
func (h *history) firstSince(since time.Duration) uint64 {
	if n := sort.Search(len(h.marks), func(i int) bool { return h.marks[i].at >= since }); n > 0 {
		return h.marks[n-1].end
	}
	return 0
}
