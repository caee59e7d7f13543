package testcontainers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	tc "github.com/testcontainers/testcontainers-go"
)

const (
	runLabel   = "mqbench.run"
	ownerLabel = "mqbench.owner"
	// groupLabel marks the parts of one launch.
	groupLabel = "mqbench.group"
	markerName = "engine.json"
)

// marker tells Clean where a run made things, and under which label.
type marker struct {
	Host  string `json:"host"`
	Owner string `json:"owner"`
}

// mark leaves the note for Clean. It comes before anything is made.
func (e *Engine) mark() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.marked {
		return nil
	}
	text, err := json.Marshal(marker{Host: e.api.DaemonHost(), Owner: e.owner})
	if err != nil {
		return err
	}
	path := filepath.Join(e.options.Dir, markerName)
	if err := os.WriteFile(path+".part", text, 0o600); err != nil {
		return err
	}
	err = os.Rename(path+".part", path)
	e.marked = err == nil
	return err
}

// labels includes the library's own, by which Ryuk knows what to remove.
func (e *Engine) labels(group string) map[string]string {
	labels := map[string]string{runLabel: e.options.RunID, ownerLabel: e.owner, groupLabel: group}
	tc.AddGenericLabels(labels)
	return labels
}

// Clean removes the containers, volumes and networks of the dead run whose workspace is dir, from
// the engine that the run used, and names them. It contacts no engine if the run used none.
func Clean(ctx context.Context, dir string) (removed []string, err error) {
	path := filepath.Join(dir, markerName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var m marker
	if json.Unmarshal(text, &m) != nil || m.Host == "" || m.Owner == "" {
		return nil, fmt.Errorf("%s is damaged, so the run's containers cannot be found", path)
	}
	api, err := dial(m.Host)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if removed, err = sweep(ctx, api, ownerLabel+"="+m.Owner); err != nil {
		return removed, fmt.Errorf("removing a run's containers (if their engine is gone for good, delete %s): %w", path, err)
	}
	return removed, os.Remove(path)
}

// remove deletes the parts of one launch, even if the context has ended.
func (e *Engine) remove(ctx context.Context, group string) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := sweep(ctx, e.api, groupLabel+"="+group)
	return err
}

// removeContainer also drops the unnamed volumes that the image asked for.
func removeContainer(ctx context.Context, api client.APIClient, id string) error {
	_, err := api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	return err
}

func sweep(ctx context.Context, api client.APIClient, label string) (removed []string, err error) {
	filters := client.Filters{}.Add("label", label)
	containers, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	if err != nil {
		return nil, err
	}
	var errs []error
	note := func(what string, err error) {
		if err == nil {
			removed = append(removed, what)
		} else if !errdefs.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("%s: %w", what, err))
		}
	}
	for _, c := range containers.Items {
		note("container "+strings.TrimPrefix(strings.Join(c.Names, ""), "/"), removeContainer(ctx, api, c.ID))
	}
	volumes, volumesErr := api.VolumeList(ctx, client.VolumeListOptions{Filters: filters})
	for _, v := range volumes.Items {
		_, err := api.VolumeRemove(ctx, v.Name, client.VolumeRemoveOptions{})
		note("volume "+v.Name, err)
	}
	networks, networksErr := api.NetworkList(ctx, client.NetworkListOptions{Filters: filters})
	for _, n := range networks.Items {
		_, err := api.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
		note("network "+n.Name, err)
	}
	return removed, errors.Join(append(errs, volumesErr, networksErr)...)
}
