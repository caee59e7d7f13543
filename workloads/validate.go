package workloads

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"
)

// The limits on a workload as a whole. Those on single keys are in the fields' tags.
const (
	maxClients     = 200_000
	maxPartitions  = 1_000_000
	maxBuffer      = Size(4 << 30)
	maxHeaderBytes = 4096
)

var (
	headerPattern  = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	routePattern   = regexp.MustCompile(`^[a-z0-9]{1,24}(\.[a-z0-9]{1,24}){0,7}$`)
	bindingPattern = regexp.MustCompile(`^([a-z0-9]{1,24}|\*)(\.([a-z0-9]{1,24}|\*)){0,7}$`)
)

// keyError names the keys at fault, so that Open can say where they were set.
type keyError struct {
	keys []string
	text string
}

func (e *keyError) Error() string { return e.text }

func refuse(key, format string, args ...any) error {
	return &keyError{keys: []string{key}, text: key + ": " + fmt.Sprintf(format, args...)}
}

func conflict(key, other, format string, args ...any) error {
	return &keyError{keys: []string{key, other}, text: fmt.Sprintf(format, args...)}
}

// checkExclusions runs before anything is derived.
func (w Workload) checkExclusions() error {
	switch {
	case len(w.Steps) > 0 && (w.Rate.Max || w.Rate.Search):
		return conflict("steps", "rate", "steps do not mix with rate: %s", w.Rate)
	case len(w.Steps) > 0 && w.Count > 0:
		return conflict("steps", "count", "steps do not mix with count")
	case len(w.Sizes) > 0 && len(w.Samples) > 0:
		return conflict("sizes", "samples", "sizes do not mix with samples")
	case len(w.Bindings) > 0 && w.Subscriptions > 1 && w.Subscriptions != len(w.Bindings):
		return conflict("bindings", "subscriptions", "%d subscriptions need as many bindings, not %d", w.Subscriptions, len(w.Bindings))
	}
	return nil
}

func (w Workload) validate() error {
	for _, check := range []func() error{
		w.checkLoad, w.checkPayload, w.checkTopology, w.checkRouting, w.checkClasses, w.checkClient, w.checkFaults,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (w Workload) checkLoad() error {
	fixed := !w.Rate.Max && !w.Rate.Search
	switch {
	case slices.ContainsFunc(w.Steps, func(s Step) bool { return s.For == 0 }):
		return refuse("steps", "each needs its length, such as for: 10s")
	case len(w.Steps) > 0 && w.MeanRate() == 0:
		return refuse("steps", "every rate is 0")
	case fixed && !(w.MeanRate() > 0):
		return refuse("rate", "must be above 0")
	case w.Count == 0 && (w.Duration == 0 || w.Duration > maxDuration):
		return refuse("duration", "must be from 1ms to %s", formatDuration(maxDuration))
	case w.Count > 0 && fixed && float64(w.Count)/w.MeanRate() > maxDuration.Seconds():
		return conflict("count", "rate", "count %d at rate %s takes over the limit of %s", w.Count, w.Rate, formatDuration(maxDuration))
	case w.Burst == 0 || w.Drain == 0 || w.Arrival == "":
		return refuse("burst", "burst, drain and arrival must all be set")
	case w.Rate.Search && w.Count > 0:
		return conflict("count", "rate", "count does not mix with rate: search; give a duration")
	case w.Backlog > 0 && (!fixed || len(w.Steps) > 0):
		return conflict("backlog", "rate", "backlog needs one fixed rate, at which producers go on while it drains")
	case w.Backlog > 0 && w.Count > 0:
		return conflict("backlog", "count", "backlog does not mix with count; give a duration")
	case w.Backlog > 0 && w.Backlog < Size(w.MaxSize()):
		return refuse("backlog", "%s is less than one message; give a size, such as 100MiB", w.Backlog)
	}
	return nil
}

func (w Workload) checkPayload() error {
	for _, size := range w.sizeMix() {
		switch {
		case size.Min < MinSize:
			return refuse("size", "must be at least %s", Size(MinSize))
		case size.Min > size.Max:
			return refuse("sizes", "min %s is over max %s", size.Min, size.Max)
		case size.Weight == 0:
			return refuse("sizes", "each weight must be above 0")
		}
	}
	if len(w.Samples) > 0 && w.Compressibility > 0 {
		return conflict("compressibility", "samples", "compressibility does not mix with samples, which are sent as they are")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		if !headerPattern.MatchString(name) {
			return refuse("headers", "the name %q must be up to 64 of a-z, 0-9 and _, from a letter on, so that every broker takes it", name)
		}
		if value := w.Headers[name]; !utf8.ValidString(value) || len(value) > maxHeaderBytes {
			return refuse("headers", "the value of %s must be UTF-8 of at most %d bytes", name, maxHeaderBytes)
		}
	}
	return nil
}

func (w Workload) checkTopology() error {
	switch clients := w.totalProducers() + w.totalConsumers(); {
	case w.totalProducers() == 0 || w.Subscriptions == 0:
		return refuse("producers", "queues, producers and subscriptions must each be at least 1")
	case clients > maxClients:
		return conflict("queues", "consumers", "%d producers and consumers are over the limit of %d", clients, maxClients)
	case w.Queues*w.Partitions > maxPartitions:
		return conflict("queues", "partitions", "%d partitions in all are over the limit of %d", w.Queues*w.Partitions, maxPartitions)
	case w.Consumers == 0 && w.Rate.Search:
		return conflict("consumers", "rate", "rate: search needs consumers")
	case w.Consumers == 0 && w.Backlog > 0:
		return conflict("consumers", "backlog", "backlog needs consumers")
	}
	return nil
}

func (w Workload) checkRouting() error {
	const words = "up to 8 words of up to 24 of a-z and 0-9, between dots"
	if (len(w.Routes) == 0) != (len(w.Bindings) == 0) {
		return conflict("routes", "bindings", "routes and bindings need each other")
	}
	for _, binding := range w.Bindings {
		if !bindingPattern.MatchString(binding) {
			return refuse("bindings", "%q must be %s, where * stands for a word", binding, words)
		}
	}
	for _, route := range w.Routes {
		if !routePattern.MatchString(route) {
			return refuse("routes", "%q must be %s", route, words)
		}
		if w.matches(route) == 0 {
			return refuse("routes", "%q matches no binding, so it is unroutable", route)
		}
	}
	return nil
}

func (w Workload) checkClasses() error {
	for i, class := range w.Classes {
		switch {
		case class.Name == "" || slices.ContainsFunc(w.Classes[:i], func(c Class) bool { return c.Name == class.Name }):
			return refuse("classes", "each needs a name of its own")
		case class.Share == 0:
			return refuse("classes", "%s needs a share above 0", class.Name)
		case class.Fails != Never && w.AckBefore:
			return conflict("ack_before", "classes", "ack_before leaves nothing to refuse, but the class %s fails", class.Name)
		}
	}
	switch {
	case w.MaxDeliveries > 0 && !w.fails(Always):
		return refuse("max_deliveries", "needs a class with fails: always")
	case w.MaxDeliveries == 1 && w.fails(Once):
		return refuse("max_deliveries", "must be at least 2 for a class with fails: once")
	case w.MaxDeliveries > 0 && w.Subscriptions > 1:
		return conflict("classes", "subscriptions", "dead letters (fails: always) need one subscription, not %d", w.Subscriptions)
	}
	return nil
}

func (w Workload) checkClient() error {
	c, size := w.Client, Size(w.MaxSize())
	overflows := func(clients, each int) bool { return float64(clients)*float64(each)*float64(size) > float64(maxBuffer) }
	switch {
	case c.Batch > c.Window:
		return conflict("client.batch", "client.window", "client.batch %d is over client.window %d, so a batch could never fill", c.Batch, c.Window)
	case c.AckBatch > c.Prefetch:
		return conflict("client.ack_batch", "client.prefetch",
			"client.ack_batch %d is over client.prefetch %d, so a batch could never fill", c.AckBatch, c.Prefetch)
	case overflows(w.totalProducers(), c.Window):
		return conflict("client.window", "size", "%d producers x client.window %d x size %s is over the memory limit of %s",
			w.totalProducers(), c.Window, size, maxBuffer)
	case overflows(w.totalConsumers(), c.Prefetch):
		return conflict("client.prefetch", "size", "%d consumers x client.prefetch %d x size %s is over the memory limit of %s",
			w.totalConsumers(), c.Prefetch, size, maxBuffer)
	}
	return nil
}
