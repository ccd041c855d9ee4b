"""What builds and tests dsquery on throwaway servers."""
