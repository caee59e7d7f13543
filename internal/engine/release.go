package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

func (t *trial) release() error {
	waitAtMost(&t.clients, closeLimit)
	if !t.removesQueues() {
		return nil
	}
	err := t.removeQueues()
	if t.Existing != "" {
		err = errors.Join(err, t.leftBehind())
	}
	return err
}

func (t *trial) removeQueues() error {
	var mu sync.Mutex
	var stay []error
	// One deadline covers a broker that is gone, however many queues it had.
	ctx, cancel := context.WithTimeout(context.Background(), t.tuning.Timeout+time.Duration(len(t.queues))*time.Second/4)
	defer cancel()
	err := inParallel(ctx, t.queues, func(ctx context.Context, q *queue) error {
		if err := t.Broker.Remove(ctx, q.Queue); err != nil {
			mu.Lock()
			defer mu.Unlock()
			stay = append(stay, err)
		}
		return nil
	})
	if err != nil {
		stay = append(stay, err)
	}
	if len(stay) == 0 || !t.reached.Load() {
		return nil
	}
	return fmt.Errorf("queues named %s_* may remain: %w", t.Name, stay[0])
}

func waitAtMost(group *sync.WaitGroup, limit time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
