mod asahi;
