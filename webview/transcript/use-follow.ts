import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END = 24;
const NEAR_START = 300;

/** Keeps the end in sight until the person scrolls up, and their place while earlier rows are put in above it. */
export function useFollow(offset: number, onNearStart: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const last = useRef({ following: true, top: 0, fromEnd: 0, offset }).current;

  const scrollTo = (top: number) => {
    scroller.current?.scrollTo({ top });
    last.top = scroller.current?.scrollTop ?? 0;
  };
  const setMode = (follows: boolean) => {
    last.following = follows;
    setFollowing(follows);
  };
  const follow = () => {
    setMode(true);
    scrollTo(scroller.current?.scrollHeight ?? 0);
  };
  const onScroll = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const gap = scrollHeight - scrollTop - clientHeight;
    if (scrollTop < last.top && gap > 2) setMode(false);
    else if (scrollTop > last.top && gap < NEAR_END) setMode(true);
    last.top = scrollTop;
    if (!last.following && scrollTop < NEAR_START) onNearStart();
  };

  // Read before the new rows are drawn.
  if (offset < last.offset && scroller.current)
    last.fromEnd = scroller.current.scrollHeight - scroller.current.scrollTop;
  useLayoutEffect(() => {
    if (offset < last.offset && scroller.current) scrollTo(scroller.current.scrollHeight - last.fromEnd);
    last.offset = offset;
  }, [offset]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      const box = scroller.current;
      if (box && (last.following || box.scrollHeight <= box.clientHeight)) follow();
    });
    for (const element of [scroller.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return { scroller, content, following, follow, onScroll };
}
