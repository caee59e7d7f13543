package kubernetes

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// stage records what the pods of one Job did.
type stage struct {
	dir    string
	shards int

	mu     sync.Mutex
	starts map[int][]time.Time
	ended  int
	// merges holds the folders of each merge, and endedAtMerge how many shards had ended by then.
	merges       [][]string
	endedAtMerge int
}

var merged = Outcome{3, "the summary"}

func newStage(t *testing.T, shards int) *stage {
	t.Parallel()
	return &stage{dir: t.TempDir(), shards: shards, starts: map[int][]time.Time{}}
}

func (s *stage) pod(index int, work func()) Pod {
	return Pod{
		Dir: s.dir, Index: index, Shards: s.shards, Wait: time.Minute, Lead: time.Hour, poll: 2 * time.Millisecond,
		Say: func(string, ...any) {},
		Run: func(_ context.Context, start time.Time, _ string) {
			work()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.starts[index] = append(s.starts[index], start)
			s.ended++
		},
		Merge: func(_ context.Context, dirs []string) Outcome {
			s.mu.Lock()
			defer s.mu.Unlock()
			for i := range dirs {
				dirs[i] = filepath.Base(dirs[i])
			}
			s.merges, s.endedAtMerge = append(s.merges, dirs), s.ended
			return merged
		},
	}
}

func attend(t *testing.T, pods ...Pod) {
	var all sync.WaitGroup
	for _, pod := range pods {
		all.Go(func() {
			if outcome, err := pod.Attend(t.Context()); err != nil || outcome != merged {
				t.Errorf("shard %d ended with %v, %v", pod.Index, outcome, err)
			}
		})
	}
	all.Wait()
}

func (s *stage) expectOneMerge(t *testing.T, ended int, dirs ...string) {
	t.Helper()
	if len(s.merges) != 1 || !slices.Equal(s.merges[0], dirs) || s.endedAtMerge != ended || s.ended != ended {
		t.Errorf("merges %v, after %d of %d runs; want one of %v after all %d", s.merges, s.endedAtMerge, s.ended, dirs, ended)
	}
}

func TestPodsAgreeOnAStartAfterTheLastHasCome(t *testing.T) {
	s := newStage(t, 3)
	var early sync.WaitGroup
	early.Go(func() { attend(t, s.pod(0, func() { time.Sleep(100 * time.Millisecond) }), s.pod(1, func() {})) })
	time.Sleep(50 * time.Millisecond)
	last := time.Now()
	attend(t, s.pod(2, func() {}))
	early.Wait()
	s.expectOneMerge(t, 3, "shard-0", "shard-1", "shard-2")
	for shard, starts := range s.starts {
		if !starts[0].Equal(s.starts[0][0]) || starts[0].Before(last.Add(time.Hour)) {
			t.Errorf("shard %d starts at %v, shard 0 at %v, and the last came at %v", shard, starts, s.starts[0], last)
		}
	}
}

func TestASecondPodOfAShardSendsNothing(t *testing.T) {
	s := newStage(t, 2)
	attend(t, s.pod(0, func() {}), s.pod(0, func() {}), s.pod(1, func() {}), s.pod(1, func() {}))
	s.expectOneMerge(t, 2, "shard-0", "shard-1")
}

func TestAPodThatComesTooLateIsLeftOut(t *testing.T) {
	s := newStage(t, 2)
	alone := s.pod(1, func() {})
	alone.Wait = 20 * time.Millisecond
	attend(t, alone)
	attend(t, s.pod(0, func() {}))
	s.expectOneMerge(t, 1, "shard-1")
}

func TestADeadPodIsGivenUpAndASlowOneIsNot(t *testing.T) {
	s := newStage(t, 3)
	if _, err := (board{dir: filepath.Join(s.dir, "meeting")}).post(arrived(0), nil); err != nil {
		t.Fatal(err)
	}
	quick, slow := s.pod(1, func() {}), s.pod(2, func() { time.Sleep(3 * time.Second) })
	quick.silence, slow.silence = 2*time.Second, 2*time.Second
	attend(t, quick, slow)
	s.expectOneMerge(t, 2, "shard-0", "shard-1", "shard-2")
}

func TestAnInterruptedPodLeavesTheMergeToAnother(t *testing.T) {
	s := newStage(t, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	if _, err := s.pod(0, interrupt).Attend(ctx); !errors.Is(err, context.Canceled) || len(s.merges) > 0 {
		t.Fatalf("%v, after the merges %v", err, s.merges)
	}
	attend(t, s.pod(0, func() {}))
	s.expectOneMerge(t, 1, "shard-0")
}
