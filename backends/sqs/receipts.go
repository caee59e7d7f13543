package sqs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// delete acknowledges at most maxEntries messages.
func (c *consumer) delete(ctx context.Context, receipts []*string) error {
	if err := c.budget.spend(0); err != nil {
		return err
	}
	entries := make([]types.DeleteMessageBatchRequestEntry, len(receipts))
	for i, receipt := range receipts {
		entries[i] = types.DeleteMessageBatchRequestEntry{Id: &entryIDs[i], ReceiptHandle: receipt}
	}
	answer, err := c.client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: c.queueURL, Entries: entries})
	if err != nil {
		return classify(err)
	}
	return serverFault(answer.Failed)
}

// release makes at most maxEntries messages visible again.
func (c *consumer) release(ctx context.Context, receipts []*string) error {
	if err := c.budget.spend(0); err != nil {
		return err
	}
	entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(receipts))
	for i, receipt := range receipts {
		entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{Id: &entryIDs[i], ReceiptHandle: receipt, VisibilityTimeout: 0}
	}
	answer, err := c.client.ChangeMessageVisibilityBatch(ctx,
		&sqs.ChangeMessageVisibilityBatchInput{QueueUrl: c.queueURL, Entries: entries})
	if err != nil {
		return classify(err)
	}
	return serverFault(answer.Failed)
}

// serverFault passes over the sender's faults. Those are receipt handles whose lease ran out, and
// show as duplicates.
func serverFault(failed []types.BatchResultErrorEntry) error {
	for _, entry := range failed {
		if !entry.SenderFault {
			return entryError(entry)
		}
	}
	return nil
}
