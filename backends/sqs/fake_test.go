package sqs

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
)

// fake is a loopback server that gives each action a fixed answer.
type fake struct {
	*httptest.Server
	mu      sync.Mutex
	actions []string
	signed  string
}

type answer struct {
	status int
	body   string
}

func fault(status int, code string) answer {
	return answer{status, fmt.Sprintf(`{"__type":"com.amazonaws.sqs#%s","message":"x-amz-security-token:hunter2"}`, code)}
}

func newFake(t *testing.T, answers map[string]answer) *fake {
	// The SDK's usual configuration finds these, and so looks no further.
	empty := filepath.Join(t.TempDir(), "empty")
	must(t, os.WriteFile(empty, nil, 0o600))
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "ENVIRONMENTKEY", "AWS_SECRET_ACCESS_KEY": "x", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": empty, "AWS_SHARED_CREDENTIALS_FILE": empty, "AWS_PROFILE": "", "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
	f := &fake{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
		f.mu.Lock()
		f.actions, f.signed = append(f.actions, action), r.Header.Get("Authorization")
		f.mu.Unlock()
		given, ok := answers[action]
		if !ok {
			given = answer{http.StatusOK, `{"QueueUrl":"q"}`}
		}
		w.WriteHeader(given.status)
		_, _ = io.WriteString(w, given.body)
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *fake) seen() (actions []string, signed string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.actions), f.signed
}

func brokerAt(t *testing.T, at endpoint, options backends.Options) backends.Broker {
	target, _, err := Backend.Resolve(backends.Target{Options: options})
	must(t, err)
	b, err := newBroker(t.Context(), target, at)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

// outcomes gets a word for each message, and "broken" for a bare error.
type outcomes chan string

func (o outcomes) Settle(_ uint64, n int, err error) {
	word := "unknown"
	switch {
	case n == 0:
		o <- "broken"
	case err == nil:
		word = "confirmed"
	case backends.IsRejected(err):
		word = "rejected"
	}
	for range n {
		o <- word
	}
}

func send(t *testing.T, b backends.Broker, batch []backends.Message, want string) {
	t.Helper()
	sink := make(outcomes, 20)
	producer, err := b.Producer(t.Context(), backendtest.NewQueue(), backendtest.Tuning, sink)
	must(t, err)
	must(t, producer.Send(t.Context(), batch))
	var got []string
	for range strings.Fields(want) {
		select {
		case word := <-sink:
			got = append(got, word)
		case <-time.After(time.Minute):
		}
	}
	if must(t, producer.Close()); strings.Join(got, " ") != want || len(sink) > 0 {
		t.Errorf("got %s and %d more, want %s", got, len(sink), want)
	}
}

func TestOutcomesOfABatch(t *testing.T) {
	for given, want := range map[answer]string{
		{200, `{"Successful":[{"Id":"2"}],"Failed":[{"Id":"1","SenderFault":false},{"Id":"0","SenderFault":true}]}`}: "rejected unknown confirmed",
		{200, `{"Successful":[{"Id":"0"},{"Id":"2"}]}`}:                                                              "confirmed unknown confirmed",
		fault(400, "RequestThrottled"):                                                                               "rejected rejected rejected",
		fault(400, "QueueDoesNotExist"):                                                                              "rejected rejected rejected broken",
		fault(500, "InternalError"):                                                                                  "unknown unknown unknown",
	} {
		f := newFake(t, map[string]answer{"SendMessageBatch": given})
		send(t, brokerAt(t, emulatorAt(f.URL), nil), []backends.Message{{Seq: 1}, {Seq: 2}, {Seq: 3}}, want)
		if actions, _ := f.seen(); len(actions) != 2 {
			t.Errorf("want a look-up and one send, with no retry, got %s", actions)
		}
	}
}

func TestHeadersCountTowardsTheRequestLimit(t *testing.T) {
	// Only the first entry of each request succeeds.
	f := newFake(t, map[string]answer{"SendMessageBatch": {200, `{"Successful":[{"Id":"0"}]}`}})
	half := backends.Message{Body: make([]byte, maxBodyBytes/2), Headers: []backends.Header{{Name: "a", Value: "b"}}}
	send(t, brokerAt(t, emulatorAt(f.URL), nil), []backends.Message{half, half}, "confirmed confirmed")
}

func TestAnEmulatorGetsNoRealCredential(t *testing.T) {
	f := newFake(t, map[string]answer{"CreateQueue": fault(403, "SignatureDoesNotMatch")})
	at, err := parseURL(f.URL)
	must(t, err)
	err = brokerAt(t, at, nil).Create(t.Context(), backendtest.NewQueue())
	if !errors.Is(err, backends.ErrDenied) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want a denial without the server's text, got %v", err)
	}
	if _, signed := f.seen(); !strings.Contains(signed, "Credential="+backends.User+"/") {
		t.Errorf("signed as %s", signed)
	}
}

func TestAWSStopsAtTheLimitAndStillRemoves(t *testing.T) {
	f := newFake(t, nil)
	awsRequests.Store(0)
	at, q := endpoint{url: f.URL, region: "eu-west-1", aws: true}, backendtest.NewQueue()
	limit := backends.Options{"max-requests": "3"}
	b := brokerAt(t, at, limit)
	must(t, b.Create(t.Context(), q))
	// One request is left after the look-up, and this is billed as two.
	send(t, b, []backends.Message{{Body: make([]byte, billedBytes)}}, "rejected broken")
	if err := brokerAt(t, at, limit).Create(t.Context(), q); !errors.Is(err, backends.ErrLimit) {
		t.Errorf("the next trial got %v", err)
	}
	must(t, b.Remove(t.Context(), q))
	actions, signed := f.seen()
	if !slices.Equal(actions, []string{"CreateQueue", "GetQueueUrl", "GetQueueUrl", "DeleteQueue"}) {
		t.Errorf("requests: %s", actions)
	}
	if !strings.Contains(signed, "Credential=ENVIRONMENTKEY/") || !strings.Contains(signed, "/eu-west-1/sqs/") {
		t.Errorf("signed as %s", signed)
	}
}
