package nats

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.Conformance(t, Backend,
		backends.Target{Durability: backends.Synced},
		backends.Target{Durability: backends.Written},
		backends.Target{Durability: backends.None},
	)
}

func TestClusterConformance(t *testing.T) {
	t.Parallel()
	brokertest.Conformance(t, Backend, backends.Target{Nodes: 3})
}

func TestInspectReadsTheServersOwnSetting(t *testing.T) {
	t.Parallel()
	careless := Backend
	careless.Program = func(t backends.Target) backends.Program {
		t.Durability = backends.Written
		return program(t)
	}
	s := brokertest.Start(t, careless, backends.Target{Durability: backends.Synced})
	info, err := s.Broker.Inspect(t.Context(), s.Create(t, backendtest.NewQueue()))
	if err != nil || info.Durability != backends.Written {
		t.Errorf("got %q and %v, want written", info.Durability, err)
	}
}

func TestSizeLimit(t *testing.T) {
	t.Parallel()
	for _, publish := range []string{"async", "atomic"} {
		s := brokertest.Start(t, Backend, backends.Target{Options: backends.Options{"publish": publish}})
		q := s.Create(t, backendtest.NewQueue())
		sender, body := s.Sender(t, q), make([]byte, s.Capabilities.MaxMessageBytes+1)
		if err := sender.Try(t, []backends.Message{{Body: body}}); !backends.IsRejected(err) {
			t.Errorf("%s: one byte too many gave %v, want a rejection", publish, err)
		}
		largest := append(backendtest.Numbered(3), backends.Message{Body: body[1:]}, backends.Message{Body: body[1:]})
		sender.Send(t, largest)
		s.Expect(t, q, 0, largest)
	}
}

func TestClosedConsumerHandsBackItsPrefetch(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t, Backend, backends.Target{Durability: backends.Written})
	q, sent := backendtest.NewQueue(), backendtest.Numbered(300)
	q.Lease *= 10
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	first := s.Consumer(t, q, 0)
	read := backendtest.Read(t, first, 1)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	s.Expect(t, q, 0, sent[len(read):])
}

func TestOutcome(t *testing.T) {
	failure := func(code, errCode int) *nats.Msg {
		return &nats.Msg{Data: []byte(`{"error":{"code":` + strconv.Itoa(code) + `,"err_code":` + strconv.Itoa(errCode) + `},"stream":"s","seq":0}`)}
	}
	for name, c := range map[string]struct {
		reply *nats.Msg
		want  string
	}{
		"stored":         {&nats.Msg{Data: []byte(`{"stream":"s","seq":7}`)}, "confirmed"},
		"duplicate":      {&nats.Msg{Data: []byte(`{"stream":"s","seq":7,"duplicate":true}`)}, "confirmed"},
		"no responders":  {&nats.Msg{Header: nats.Header{"Status": {"503"}}}, "rejected"},
		"buffer full":    {failure(429, 10167), "rejected"},
		"store full":     {failure(503, 10023), "rejected"},
		"write failed":   {failure(503, 10077), "unknown"},
		"error last":     {&nats.Msg{Data: []byte(`{"stream":"s","error":{"code":500}}`)}, "unknown"},
		"not the stream": {&nats.Msg{Data: []byte("ok")}, "unknown"},
	} {
		got := "unknown"
		if err := outcome(c.reply); err == nil {
			got = "confirmed"
		} else if errors.Is(err, backends.ErrRejected) {
			got = "rejected"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRepliesSettleOnceInAnyOrder(t *testing.T) {
	var u unsettled
	u.add(10, 3)
	var removed []bool
	for _, seq := range []uint64{11, 11, 9, 13, 10, 10} {
		removed = append(removed, u.remove(seq))
	}
	if want := []bool{true, false, false, false, true, false}; !slices.Equal(removed, want) {
		t.Errorf("removed %v, want %v", removed, want)
	}
	if seq, exists := u.oldest(); seq != 12 || !exists {
		t.Errorf("the oldest is %d, %t; want 12", seq, exists)
	}
}
