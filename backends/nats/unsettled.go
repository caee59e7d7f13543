package nats

import "sync"

// unsettled is the set of sequence numbers that await a reply. Replies may come out of order, and a
// new leader may repeat one.
type unsettled struct {
	mu    sync.Mutex
	first uint64
	// open has an entry for each number from first on. Its first entry is true.
	open []bool
}

// add takes numbers that follow those of the last call.
func (u *unsettled) add(first uint64, n int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.open) == 0 {
		u.first = first
	}
	for range n {
		u.open = append(u.open, true)
	}
}

// remove reports whether the number was in the set.
func (u *unsettled) remove(seq uint64) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	i := seq - u.first
	if i >= uint64(len(u.open)) || !u.open[i] {
		return false
	}
	u.open[i] = false
	for len(u.open) > 0 && !u.open[0] {
		u.first, u.open = u.first+1, u.open[1:]
	}
	return true
}

func (u *unsettled) oldest() (seq uint64, exists bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.first, len(u.open) > 0
}
