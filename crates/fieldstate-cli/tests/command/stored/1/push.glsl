const float PUSH = 5.0;
