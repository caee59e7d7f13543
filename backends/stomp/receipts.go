package stomp

import (
	"context"
	"fmt"
	"sync"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

// receipts turns RECEIPT frames into confirms. Each confirms only the frame that asked for it:
// brokers send them in any order.
type receipts struct {
	sink backends.Sink

	mu      sync.Mutex
	changed sync.Cond
	// due maps a receipt id, which is a sequence number, to how many messages from there it confirms.
	due map[uint64]int
	err error
}

func newReceipts(sink backends.Sink) *receipts {
	r := &receipts{sink: sink, due: map[uint64]int{}}
	r.changed.L = &r.mu
	return r
}

func (r *receipts) expect(first uint64, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.due[first] = n
}

func (r *receipts) expectEach(batch []backends.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range batch {
		r.due[batch[i].Seq] = 1
	}
}

// awaitAll returns once no receipt is due or none can come.
func (r *receipts) awaitAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.due) > 0 && r.err == nil {
		r.changed.Wait()
	}
}

// stop records why no more receipts will come, and reports whether it is the first reason.
func (r *receipts) stop(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return false
	}
	r.err = err
	r.changed.Broadcast()
	return true
}

func (r *receipts) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// read confirms messages until the connection ends, neighbours that arrive together as one range.
func (r *receipts) read(conn *wire.Conn) error {
	for confirms := (link.Confirms{Sink: r.sink}); ; {
		frame, err := conn.Next(context.Background())
		for ; frame != nil; frame, err = conn.Buffered() {
			first, n := r.take(frame)
			if n == 0 {
				err = fmt.Errorf("the STOMP server sent a %s frame that nothing asked for", frame.Command)
				break
			}
			for i := range uint64(n) {
				confirms.Add(first+i, nil)
			}
		}
		if confirms.Flush(); err != nil {
			return err
		}
	}
}

// take returns the messages that a frame confirms: none unless it is a receipt that was due.
func (r *receipts) take(frame *wire.Frame) (first uint64, n int) {
	first, ok := wire.Number(frame.Get("receipt-id"))
	if !ok || !frame.Is("RECEIPT") {
		return 0, 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	n = r.due[first]
	if delete(r.due, first); len(r.due) == 0 {
		r.changed.Broadcast()
	}
	return first, n
}
