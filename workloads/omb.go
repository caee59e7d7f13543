package workloads

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// OpenMessaging's conventions.
const (
	ombFlatOut = 10_000_000
	ombKeys    = 10_000
)

var ombRange = regexp.MustCompile(`^([0-9]{1,9}) ?(b|kb|mb)? ?- ?([0-9]{1,9}) ?(b|kb|mb)?$`)

// ombFile is a workload file of the OpenMessaging Benchmark.
type ombFile struct {
	Name          *node   `yaml:"name"`
	Topics        int     `yaml:"topics,required"`
	Partitions    int     `yaml:"partitionsPerTopic"`
	Producers     int     `yaml:"producersPerTopic"`
	Subscriptions int     `yaml:"subscriptionsPerTopic"`
	Consumers     int     `yaml:"consumerPerSubscription"`
	Rate          float64 `yaml:"producerRate,required"`
	Size          Size    `yaml:"messageSize"`
	Distribution  *node   `yaml:"messageSizeDistribution"`
	PayloadFile   string  `yaml:"payloadFile"`
	Randomized    bool    `yaml:"useRandomizedPayloads"`
	RandomRatio   float64 `yaml:"randomBytesRatio" max:"1"`
	PoolSize      int     `yaml:"randomizedPayloadPoolSize"`
	Keys          string  `yaml:"keyDistributor" oneof:"NO_KEY KEY_ROUND_ROBIN RANDOM_NANO"`
	BacklogGiB    float64 `yaml:"consumerBacklogSizeGB" max:"16384"`
	DrainRatio    float64 `yaml:"backlogDrainRatio" max:"1"`
	Minutes       float64 `yaml:"testDurationMinutes,required"`
	WarmupMinutes float64 `yaml:"warmupDurationMinutes"`
}

// isOMB tells such a file by its keys, which share only name with a suite's.
func isOMB(root *node) bool {
	count := func(t reflect.Type) (n int) {
		for _, f := range fieldsOf(t) {
			if root.get(f.key) != nil {
				n++
			}
		}
		return n
	}
	return count(reflect.TypeFor[ombFile]()) > count(reflect.TypeFor[suiteFile]())
}

// ombImport maps a file's keys to a workload's settings, and keeps a note of each.
type ombImport struct {
	ombFile
	*builder
	root     *node
	settings settings
}

func (b *builder) readOMB(root *node) error {
	o := ombImport{ombFile: ombFile{WarmupMinutes: 1, DrainRatio: 1}, builder: b, root: root}
	if err := b.decode(root, reflect.ValueOf(&o.ombFile).Elem(), field{}, ""); err != nil {
		return err
	}
	b.suite.Description = "An OpenMessaging Benchmark workload"
	if o.Name != nil && o.Name.text != "" {
		b.suite.Description += ": " + strings.Join(strings.Fields(o.Name.text), " ")
	}
	// The name inside such a file is often that of another one.
	o.settings = settings{{path: "name", value: &node{kind: scalarNode, text: b.suite.Name, where: root.where, verbatim: true}}}
	o.mapTopology()
	o.mapLoad()
	if err := o.mapPayload(); err != nil {
		return err
	}
	if err := b.addWorkloads(o.settings, root.where); err != nil {
		return fmt.Errorf("%w (flags override the file)", err)
	}
	return nil
}

func (o *ombImport) note(format string, args ...any) {
	o.suite.Notes = append(o.suite.Notes, fmt.Sprintf(format, args...))
}

// set maps the key from to the workload's key at path.
func (o *ombImport) set(from, path string, value any) {
	source := cmp.Or(o.root.get(from), &node{text: "(default)", where: o.root.where})
	n := encode(value)
	n.walk(func(part *node) { part.where, part.verbatim = source.where, true })
	one := setting{path: path, label: from + " (" + path + ")", where: source.where, value: n}
	o.settings = append(o.settings, one)
	if i := slices.IndexFunc(o.flags, func(flag setting) bool { return flag.replaces(one) }); i >= 0 {
		o.note("%s %s is replaced by %s %s", from, source.inline(), o.flags[i].where, o.flags[i].value.inline())
	} else {
		o.note("%s %s becomes %s: %s", from, source.inline(), path, n.inline())
	}
}

func (o *ombImport) mapTopology() {
	given := func(from, path string, value int) {
		if o.root.get(from) != nil {
			o.set(from, path, value)
		}
	}
	given("topics", "queues", o.Topics)
	given("partitionsPerTopic", "partitions", o.Partitions)
	given("producersPerTopic", "producers", o.Producers)
	given("subscriptionsPerTopic", "subscriptions", o.Subscriptions)
	given("consumerPerSubscription", "consumers", o.Consumers)
	if distribution := map[string]string{"KEY_ROUND_ROBIN": "round-robin", "RANDOM_NANO": "uniform"}[o.Keys]; distribution != "" {
		o.set("keyDistributor", "keys.count", ombKeys)
		o.set("keyDistributor", "keys.distribution", distribution)
	}
}

func (o *ombImport) mapLoad() {
	o.set("producerRate", "rate", Rate{PerSecond: o.Rate, Max: o.Rate >= ombFlatOut, Search: o.Rate == 0})
	o.set("testDurationMinutes", "duration", formatNumber(o.Minutes)+"m")
	o.set("warmupDurationMinutes", "warmup", formatNumber(o.WarmupMinutes)+"m")
	if o.BacklogGiB > 0 {
		o.set("consumerBacklogSizeGB", "backlog", Size(o.BacklogGiB*(1<<30)))
		o.note("the measured window comes before the backlog, where OpenMessaging has it after the drain")
		if o.DrainRatio < 1 {
			o.note("backlogDrainRatio is not used: the whole backlog is drained")
		}
	}
}

func (o *ombImport) mapPayload() error {
	switch {
	case o.Distribution != nil:
		sizes, err := o.readDistribution()
		if err != nil {
			return err
		}
		o.set("messageSizeDistribution", "sizes", sizes)
	case o.PayloadFile != "" && !o.Randomized:
		return o.mapPayloadFile()
	case o.root.get("messageSize") == nil:
		return failAt(o.root.where, "the key messageSize is missing")
	default:
		o.set("messageSize", "size", o.Size)
	}
	if o.Randomized {
		o.set("randomBytesRatio", "compressibility", math.Round((1-o.RandomRatio)*1e6)/1e6)
	}
	if o.PoolSize > 0 {
		o.note("randomizedPayloadPoolSize is not used: payloads come from the seed")
	}
	return nil
}

// mapPayloadFile looks from the working directory, then from the folder above the file's, which is
// OpenMessaging's usual working directory.
func (o *ombImport) mapPayloadFile() error {
	where := o.root.get("payloadFile").where
	if _, replaced := o.flags.find("size", "sizes", "samples"); replaced {
		o.set("payloadFile", "samples", []string{o.PayloadFile})
		return nil
	}
	places := []string{o.PayloadFile, filepath.Join(o.dir, "..", o.PayloadFile)}
	for _, place := range places {
		info, err := os.Stat(place)
		if err != nil {
			continue
		}
		if o.Size != 0 && Size(info.Size()) != o.Size {
			return failAt(where, "payloadFile has %d bytes, but messageSize is %d", info.Size(), o.Size)
		}
		path, err := filepath.Abs(place)
		o.set("payloadFile", "samples", []string{path})
		o.note("each message's identity overwrites the first %d bytes of the payload", MinSize)
		return err
	}
	return failAt(where, "payloadFile: found neither %s nor %s; --size sends generated payloads instead", places[0], places[1])
}

func (o *ombImport) readDistribution() ([]WeightedSize, error) {
	const label = "messageSizeDistribution"
	if len(o.Distribution.entries) == 0 {
		return nil, o.Distribution.mismatch(label, mapNode)
	}
	var sizes []WeightedSize
	for _, e := range o.Distribution.entries {
		match := ombRange.FindStringSubmatch(plain(e.key))
		if match == nil {
			return nil, failAt(e.where, "%s: %q is not a range such as 256-1KB", label, e.key)
		}
		size := WeightedSize{Min: ombSize(match[1], match[2]), Max: ombSize(match[3], match[4])}
		if err := o.decode(e.value, reflect.ValueOf(&size.Weight).Elem(), field{}, label); err != nil {
			return nil, err
		}
		if size.Weight > 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) == 0 {
		return nil, failAt(o.Distribution.where, "%s: every weight is 0", label)
	}
	return sizes, nil
}

// ombSize counts KB and MB in powers of 1,024, and leaves room for the identity.
func ombSize(digits, unit string) Size {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return max(Size(n<<map[string]int{"kb": 10, "mb": 20}[unit]), MinSize)
}
