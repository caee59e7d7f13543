package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mqbench/backends"
	"mqbench/internal/scratch"
	"mqbench/internal/workspace"
	"mqbench/testcontainers"
)

// helperNote is the file in a workspace that names the image in which its disks were mounted.
const helperNote = "helper-image.json"

// Clean removes the containers, mounts and data of dead runs, and names what it removed. It never
// touches a live run.
func (h *Host) Clean(ctx context.Context) (removed []string, err error) {
	root, err := workspace.Root()
	if err != nil {
		return nil, err
	}
	dead, err := workspace.Abandoned(root)
	for _, space := range dead {
		names, failure := h.clear(ctx, space)
		removed, err = append(removed, names...), errors.Join(err, failure)
	}
	return removed, err
}

// clear removes a workspace and all that it names. If it cannot, the workspace stays for another try.
func (h *Host) clear(ctx context.Context, space *workspace.Workspace) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	removed, err := testcontainers.Clean(ctx, space.Dir)
	for _, disk := range scratch.Left(space, privileged(space)) {
		err = errors.Join(err, disk.Release(ctx))
	}
	if err != nil {
		return removed, errors.Join(err, space.Keep())
	}
	return append(removed, space.Dir), space.Close()
}

// allowHelper records the user's consent to a privileged container of the image, which also covers
// cleaning up after this run.
func allowHelper(space *workspace.Workspace, image backends.Image) error {
	note, err := json.Marshal(image)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(space.Dir, helperNote), note, 0o600)
}

// privileged is how a user other than root mounts and cuts the workspace's disks.
func privileged(space *workspace.Workspace) scratch.Root {
	if os.Geteuid() == 0 {
		return nil
	}
	return func(ctx context.Context, args ...string) error {
		var image backends.Image
		note, err := os.ReadFile(filepath.Join(space.Dir, helperNote))
		if err := errors.Join(err, json.Unmarshal(note, &image)); err != nil {
			return fmt.Errorf("this needs root: %w", err)
		}
		engine, err := testcontainers.Open(ctx, testcontainers.Options{RunID: space.ID, Dir: space.Dir})
		if err != nil {
			return err
		}
		_, err = engine.Privileged(ctx, image, space.Dir, args...)
		return err
	}
}
