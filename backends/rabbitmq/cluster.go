package rabbitmq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// checkFormed fails until every node has joined. A quorum queue declared earlier would keep fewer
// members for good.
func (b *broker) checkFormed(ctx context.Context) error {
	if b.target.Nodes == 1 || b.target.URL != "" || b.formed.Load() {
		return nil
	}
	// A node opens its HTTP port late in its boot, so one that answers can also host a member.
	for node := range b.target.Nodes {
		var members []struct{ Name string }
		if err := b.get(ctx, node, "nodes", &members); err != nil {
			return err
		}
		if len(members) < b.target.Nodes {
			return fmt.Errorf("only %d of %d nodes have joined the cluster", len(members), b.target.Nodes)
		}
	}
	b.formed.Store(true)
	return nil
}

// Leader asks the HTTP API, since AMQP 0-9-1 does not tell.
func (b *broker) Leader(ctx context.Context, q backends.Queue) (int, error) {
	if b.target.Nodes == 1 {
		return 0, nil
	}
	if b.target.URL != "" {
		return 0, backends.Unsupported("AMQP does not tell which node of an external cluster leads a queue")
	}
	group, err := b.raftGroup(ctx, q)
	if err != nil {
		return 0, err
	}
	if !slices.Contains(group.Online, group.Leader) {
		return 0, errors.New("the queue has no leader")
	}
	return nodeIndex(group.Leader)
}

// checkMembers fails for a queue with fewer replicas than were asked for.
func (b *broker) checkMembers(ctx context.Context, q backends.Queue) error {
	group, err := b.raftGroup(ctx, q)
	if err == nil && len(group.Members) != b.target.Nodes {
		return fmt.Errorf("the queue has %d of %d members", len(group.Members), b.target.Nodes)
	}
	return err
}

// raftGroup holds the node names of a quorum queue.
type raftGroup struct {
	Leader          string
	Members, Online []string
}

func (b *broker) raftGroup(ctx context.Context, q backends.Queue) (raftGroup, error) {
	return link.Dial(ctx, &b.nodes, q.Name, func(ctx context.Context, node int) (group raftGroup, err error) {
		err = b.get(ctx, node, "queues/%2F/"+queueName(q, 0), &group)
		return group, err
	})
}

func (b *broker) get(ctx context.Context, node int, resource string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	address := b.endpoint.Ports[node][managementPort]
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/api/"+resource, nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth(b.account.user, b.account.password)
	// A transport of its own heeds no proxy variable and keeps no connection.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the HTTP API answers %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
