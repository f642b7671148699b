% Read a result into MTEX 6 and draw its IPF z map.
%
% NOT RUN: this follows MTEX's documentation, and no test runs it, as that takes MATLAB. Only its
% crystal frame and its reading of the angles are tested, in MTEX for Python (tests/mtex). Compare
% its map with the report's before relying on it.

file = 'result.h5';
column = @(name) double(h5read(file, ['/crystal_map/data/' name]));

phases = {'notIndexed'};
for number = 0:numel(h5info(file, '/phases').Groups) - 1
  group = sprintf('/phases/%d', number);
  lattice = h5read(file, sprintf('/crystal_map/header/phases/%d/structure/lattice/abcABG', number));
  lengths = double(lattice(1:3)).';
  angles = double(lattice(4:6)).';
  pointGroup = char(h5readatt(file, group, 'point_group'));
  if any(strcmp(pointGroup, {'2', 'm', '2/m'}))
    % The cell is kept as the crystal's file gave it, so any axis may be the unique one.
    settings = {'12/m1', '112/m', '2/m11'};
    [~, uniqueAxis] = max(abs(angles([2 3 1]) - 90));
    pointGroup = settings{uniqueAxis};
  end
  % The frame must be named. By default MTEX puts x along a* and z along c, which would rotate a
  % hexagonal crystal by 30 degrees and a monoclinic one by beta - 90.
  crystal = crystalSymmetry(pointGroup, lengths, angles * degree, 'X||a', 'Z||c*', ...
                            'mineral', char(h5readatt(file, group, 'name')));
  phases{end + 1} = crystal.Laue;
end

% The map's x runs right and its y down. The positions must be in the frame of the angles, which
% the result states. One of version 0.1.0 does not, and then the usual case is taken.
mapAxes = 'x up, y left';
if any(strcmp({h5info(file, '/run').Attributes.Name}, 'map_axes'))
  mapAxes = char(h5readatt(file, '/run', 'map_axes'));
end
right = column('x');
down = column('y');
switch mapAxes
  case 'x up, y left'
    positions = vector3d(-down, -right, 0);
    plotx2north
  case 'x down, y right'
    positions = vector3d(down, right, 0);
    plotx2south
  case 'x right, y up'
    positions = vector3d(right, -down, 0);
    plotx2east
  case 'x left, y down'
    positions = vector3d(-right, down, 0);
    plotx2west
end
rotations = rotation.byEuler(column('phi1'), column('Phi'), column('phi2'), 'Bunge');
phase = column('phase_id') + 1;  % 0 is not indexed.
ebsd = EBSD(positions, rotations, phase, phases(unique(phase) + 1), struct('score', column('score')));

plotzOutOfPlane
for id = ebsd.indexedPhasesId
  own = ebsd(ebsd.phaseId == id);
  key = ipfTSLKey(own.CS);
  plot(own, key.orientation2color(own.orientations))
  hold on
end
hold off
