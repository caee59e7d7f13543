package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

const (
	// workers is how many sends, receives and deletes, each, are under way: mqbench's default.
	workers    = 32
	maxEntries = 10
)

type emulator struct {
	*sqs.Client
	queueURL *string
	body     string
	// taken counts the messages that senders have claimed.
	taken    atomic.Int64
	received chan []types.Message
	// allDelivered ends the polls that would otherwise wait out their time.
	polling      context.Context
	allDelivered context.CancelFunc
}

func connectSQS(ctx context.Context, broker *url.URL) ([]loop, error) {
	body := make([]byte, *size)
	_, _ = rand.Read(body)
	e := &emulator{body: base64.StdEncoding.EncodeToString(body), received: make(chan []types.Message), Client: sqs.New(sqs.Options{
		BaseEndpoint: aws.String(broker.String()), Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
		HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 3 * workers, DisableCompression: true}},
		Retryer:    aws.NopRetryer{}, DisableMessageChecksumValidation: true,
	})}
	found, err := e.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: queue})
	if err != nil {
		return nil, err
	}
	e.queueURL = found.QueueUrl
	e.polling, e.allDelivered = context.WithCancel(ctx)
	return slices.Repeat([]loop{e.send, e.receive, e.delete}, workers), nil
}

func (e *emulator) send(ctx context.Context, t *tally) error {
	entries := make([]types.SendMessageBatchRequestEntry, min(*batch, maxEntries))
	for i := range entries {
		entries[i] = types.SendMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), MessageBody: &e.body}
	}
	for {
		last := int(e.taken.Add(int64(len(entries))))
		if last > *count {
			return nil
		}
		t.awaitDue(last - 1)
		sentAt := time.Now()
		answer, err := e.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: e.queueURL, Entries: entries})
		if err != nil {
			return err
		}
		if len(answer.Failed) > 0 {
			return errors.New("the emulator refused a message")
		}
		t.confirm(len(entries), sentAt)
	}
}

func (e *emulator) receive(_ context.Context, t *tally) error {
	for {
		answer, err := e.ReceiveMessage(e.polling, &sqs.ReceiveMessageInput{QueueUrl: e.queueURL, MaxNumberOfMessages: maxEntries, WaitTimeSeconds: 1})
		if e.polling.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if len(answer.Messages) == 0 {
			continue
		}
		if t.delivered.Add(int64(len(answer.Messages))) >= int64(*count) {
			e.allDelivered()
		}
		select {
		case e.received <- answer.Messages:
		case <-e.polling.Done():
		}
	}
}

func (e *emulator) delete(ctx context.Context, _ *tally) error {
	for {
		select {
		case messages := <-e.received:
			entries := make([]types.DeleteMessageBatchRequestEntry, len(messages))
			for i, m := range messages {
				entries[i] = types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle}
			}
			if _, err := e.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: e.queueURL, Entries: entries}); err != nil {
				return err
			}
		case <-e.polling.Done():
			return nil
		}
	}
}
