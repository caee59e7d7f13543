package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"mqbench/backends"
)

// codeError turns an error code of the protocol into an error.
func codeError(code int16) error {
	switch err := kafkago.Error(code); {
	case code == 0:
		return nil
	case isAny(err, kafkago.TopicAuthorizationFailed, kafkago.GroupAuthorizationFailed, kafkago.ClusterAuthorizationFailed):
		return backends.Denied(err)
	default:
		return err
	}
}

func isAny(err error, codes ...kafkago.Error) bool {
	var code kafkago.Error
	return errors.As(err, &code) && slices.Contains(codes, code)
}

// sendOutcome classifies a partition's answer to a produce request. Only the checks that come
// before the append prove a rejection. "Not leader" does not: a leader that is deposed while it
// waits for its followers says so of records that they may already have.
func sendOutcome(code int16) error {
	err := codeError(code)
	if isAny(err, kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge, kafkago.InvalidMessage,
		kafkago.InvalidRecord, kafkago.InvalidTimestamp, kafkago.UnsupportedCompressionType,
		kafkago.InvalidRequiredAcks, kafkago.NotEnoughReplicas, kafkago.TopicAuthorizationFailed) {
		return backends.Rejected(err)
	}
	return err
}

const settlePause = 20 * time.Millisecond

var errUnsettled = errors.New("the cluster has not settled")

// onceSettled repeats attempt, for up to patience, while the cluster answers that a leader or a
// coordinator is still on its way. A node that does not answer fails at once.
func onceSettled(ctx context.Context, patience time.Duration, attempt func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := attempt()
		unsettled := errors.Is(err, errUnsettled) || isAny(err, kafkago.UnknownTopicOrPartition, kafkago.LeaderNotAvailable,
			kafkago.NotLeaderForPartition, kafkago.ReplicaNotAvailable, kafkago.OffsetNotAvailable,
			kafkago.GroupLoadInProgress, kafkago.GroupCoordinatorNotAvailable, kafkago.NotCoordinatorForGroup,
			kafkago.NonEmptyGroup)
		if !unsettled || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(settlePause):
		}
	}
}
