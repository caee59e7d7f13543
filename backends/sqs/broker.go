package sqs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"mqbench/backends"
)

const (
	adminTimeout     = 10 * time.Second
	adminConnections = 4
	minRetention     = time.Minute
	maxRetention     = 14 * 24 * time.Hour
	maxLease         = 12 * time.Hour
)

type broker struct {
	access      access
	admin       client
	budget      *budget
	fifo        bool
	concurrency int
	version     string
}

func connect(ctx context.Context, t backends.Target, started backends.Endpoint) (backends.Broker, error) {
	if t.URL == "" {
		return newBroker(ctx, t, emulatorAt("http://"+started.Addresses[0]))
	}
	at, err := parseURL(t.URL)
	if err != nil {
		return nil, err
	}
	return newBroker(ctx, t, at)
}

func newBroker(ctx context.Context, t backends.Target, at endpoint) (backends.Broker, error) {
	access, err := newAccess(ctx, at)
	if err != nil {
		return nil, err
	}
	b := &broker{
		access: access, admin: access.open(adminConnections, adminTimeout),
		budget: &budget{total: new(atomic.Int64), limit: math.MaxInt64},
		fifo:   t.Options.Bool("fifo"), concurrency: t.Options.Int("concurrency"),
		// No server says which software it is.
		version: "API " + sqs.ServiceAPIVersion,
	}
	if at.aws {
		b.budget = &budget{total: &awsRequests, limit: int64(t.Options.Int("max-requests"))}
	}
	return b, nil
}

func (b *broker) queueName(q backends.Queue, subscription int) string {
	name := q.Name
	if subscription == backends.DeadLetters {
		name += "-dead"
	}
	if b.fifo {
		name += ".fifo"
	}
	return name
}

// locate finds a queue's URL through the given client, which leaves that with an open connection.
func (b *broker) locate(ctx context.Context, c client, name string) (*string, error) {
	if err := b.budget.spend(0); err != nil {
		return nil, err
	}
	found, err := c.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
	if err != nil {
		return nil, classify(err)
	}
	return found.QueueUrl, nil
}

func (b *broker) attributes(ctx context.Context, queueURL *string) (map[string]string, error) {
	if err := b.budget.spend(0); err != nil {
		return nil, err
	}
	got, err := b.admin.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: queueURL, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return nil, classify(err)
	}
	return got.Attributes, nil
}

func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	queueURL, err := b.locate(ctx, b.admin, b.queueName(q, 0))
	if err != nil {
		return backends.Info{}, err
	}
	attributes, err := b.attributes(ctx, queueURL)
	if err != nil {
		return backends.Info{}, err
	}
	info := backends.Info{Version: b.version, Broker: map[string]string{}, Client: map[string]string{
		"library":                          "aws-sdk-go-v2 " + aws.SDKVersion,
		"body":                             "base64, a third larger on the wire",
		"entries per request":              "at most " + strconv.Itoa(maxEntries),
		"concurrency":                      strconv.Itoa(b.concurrency),
		"WaitTimeSeconds":                  strconv.Itoa(int(pollWait.Seconds())),
		"Retryer":                          "none",
		"DisableMessageChecksumValidation": "true",
	}}
	if !b.access.endpoint.aws {
		info.Durability = backends.None
	}
	for _, name := range []string{
		"VisibilityTimeout", "DelaySeconds", "MaximumMessageSize", "MessageRetentionPeriod", "FifoQueue",
		"DeduplicationScope", "FifoThroughputLimit", "SqsManagedSseEnabled",
	} {
		if value, ok := attributes[name]; ok {
			info.Broker[name] = value
		}
	}
	return info, nil
}

func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	if q.Expiry > 0 && (q.Expiry < minRetention || q.Expiry > maxRetention) {
		return backends.Unsupported("needs an expiry of %s: SQS keeps messages for 1 minute to 14 days", q.Expiry)
	}
	if q.Lease > maxLease {
		return backends.Unsupported("needs a lease of %s: SQS allows 12 hours", q.Lease)
	}
	attributes := map[string]string{"VisibilityTimeout": seconds(q.Lease)}
	if b.fifo {
		attributes["FifoQueue"] = "true"
	}
	if q.MaxDeliveries > 0 {
		deadURL, err := b.createQueue(ctx, b.queueName(q, backends.DeadLetters), attributes)
		if err != nil {
			return err
		}
		dead, err := b.attributes(ctx, deadURL)
		if err != nil {
			return err
		}
		attributes["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, dead["QueueArn"], q.MaxDeliveries)
	}
	if q.Expiry > 0 {
		attributes["MessageRetentionPeriod"] = seconds(q.Expiry)
	}
	_, err := b.createQueue(ctx, b.queueName(q, 0), attributes)
	return err
}

func seconds(d time.Duration) string { return strconv.Itoa(int(math.Ceil(d.Seconds()))) }

// createQueue is idempotent, as long as the attributes are the same.
func (b *broker) createQueue(ctx context.Context, name string, attributes map[string]string) (*string, error) {
	if err := b.budget.spend(0); err != nil {
		return nil, err
	}
	made, err := b.admin.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
	if err != nil {
		return nil, classify(err)
	}
	return made.QueueUrl, nil
}

// Remove ignores the budget, so that a run that hit its limit leaves nothing behind.
func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	err := b.deleteQueue(ctx, b.queueName(q, 0))
	if q.MaxDeliveries > 0 {
		err = errors.Join(err, b.deleteQueue(ctx, b.queueName(q, backends.DeadLetters)))
	}
	return err
}

func (b *broker) deleteQueue(ctx context.Context, name string) error {
	found, err := b.admin.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
	if err == nil {
		_, err = b.admin.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: found.QueueUrl})
	}
	if isMissing(err) {
		return nil
	}
	return classify(err)
}

// Gauges gives the running count for all of the broker's queues together.
func (b *broker) Gauges(context.Context, backends.Queue) (map[string]float64, error) {
	return map[string]float64{"billable_requests": float64(b.budget.own.Load())}, nil
}

func (b *broker) Close() error { return b.admin.close() }
