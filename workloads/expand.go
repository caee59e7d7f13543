package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// addWorkloads puts the flags over one workload of the file, and adds each point of its sweep.
func (b *builder) addWorkloads(written settings, where string) error {
	all := written.under(b.flags)
	if err := all.check(); err != nil {
		return err
	}
	points, err := all.points(len(b.suite.Workloads), where)
	if err != nil {
		return err
	}
	for _, point := range points {
		w, err := b.workloadAt(point)
		if err != nil {
			return err
		}
		b.describePoint(&w, point)
		b.spread(&w)
		name, subscriptions := w.Name, w.Subscriptions
		if w, err = w.Complete(); err != nil {
			return point.locate(err, name, where)
		}
		if given, ok := point.find("subscriptions"); ok && subscriptions != w.Subscriptions {
			return failAt(given.where, "subscriptions is %d, but there are %d bindings", subscriptions, w.Subscriptions)
		}
		if b.named(name) {
			return failAt(where, "two workloads are called %q", name)
		}
		for n := 1; w.Name == "" || b.named(w.Name); n++ {
			w.Name = strings.TrimSuffix(fmt.Sprintf("%s #%d", w.loadName(), n), " #1")
		}
		if reason := w.unshardable(b.shards); b.shards > 0 && reason != "" {
			return failAt(where, "the workload %q cannot be sharded: %s", w.Name, reason)
		}
		b.suite.Workloads = append(b.suite.Workloads, w)
	}
	return nil
}

func (b *builder) named(name string) bool {
	return slices.ContainsFunc(b.suite.Workloads, func(w Workload) bool { return w.Name == name })
}

func (d *decoder) workloadAt(point settings) (Workload, error) {
	w := Default()
	if err := d.apply(point, &w); err != nil {
		return w, err
	}
	for i, path := range w.Samples {
		if !filepath.IsAbs(path) {
			absolute, err := filepath.Abs(filepath.Join(d.dir, path))
			if err != nil {
				return w, err
			}
			w.Samples[i] = absolute
		}
	}
	return w, nil
}

// decodeWorkload reads a single workload that is part of some other file.
func (d *decoder) decodeWorkload(n *node, into *Workload) error {
	if sweep := n.get(sweepKey); sweep != nil {
		return failAt(sweep.where, "a sweep needs a suite file")
	}
	all, err := d.readSettings(n, reflect.TypeFor[Workload]())
	if err == nil {
		err = all.check()
	}
	if err == nil {
		*into, err = d.workloadAt(all)
	}
	if err != nil {
		return err
	}
	if _, err := into.Complete(); err != nil {
		return all.locate(err, "", n.where)
	}
	return nil
}

// describePoint records where in its sweep the workload lies, and names it for that.
func (d *decoder) describePoint(w *Workload, point settings) {
	var keys []string
	for _, one := range point {
		if !one.swept {
			continue
		}
		if one.path == "samples" {
			one.value = encode(w.Samples) // These hold from any folder.
		}
		w.swept, keys = append(w.swept, entry{key: one.path, value: one.value}), append(keys, one.path)
		w.Point = append(w.Point, d.sweptValue(one, reflect.TypeFor[Workload]()))
	}
	if len(keys) > 0 {
		w.Family = cmp.Or(w.Name, "by "+strings.Join(keys, " and "))
		w.Name = pointName(w.Family, w.Point)
	}
}

// locate puts an error of Complete at the last setting that it concerns, so at a flag before a file.
func (s settings) locate(err error, name, where string) error {
	if about, ok := errors.AsType[*keyError](err); ok {
		if one, ok := s.find(about.keys...); ok {
			where = one.where
		}
	}
	if name == "" {
		return failAt(where, "%v", err)
	}
	return failAt(where, "workload %q: %v", name, err)
}

// loadName names a workload by what it does, such as "1000/s 1KiB 4p 2c kill".
func (w Workload) loadName() string {
	parts := []string{w.Rate.String(), w.Size.String()}
	switch {
	case len(w.Steps) > 0:
		parts[0] = "steps"
	case w.Rate.PerSecond > 0:
		parts[0] += "/s"
	}
	if w.Size == 0 {
		parts[1] = "mixed"
	}
	if w.totalProducers() != 1 || w.totalConsumers() != 1 {
		parts = append(parts, fmt.Sprintf("%dp %dc", w.totalProducers(), w.totalConsumers()))
	}
	for _, fault := range w.Faults {
		if kind := string(fault.Kind); !slices.Contains(parts, kind) {
			parts = append(parts, kind)
		}
	}
	return strings.Join(parts, " ")
}
